"""Published tokenizers: finding those on this computer, and downloading others."""
