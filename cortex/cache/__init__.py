"""What is known of each file, kept until the file changes."""
