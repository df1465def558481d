"""What happens to a text before the model sees it, and to tokens after: each stage keeps offsets."""
