"""The tokenizer inside a GGUF file, read as llama.cpp reads it."""
