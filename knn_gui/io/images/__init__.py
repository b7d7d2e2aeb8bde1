"""Bitmap readers and writers for the book's text format, image files and MNIST files."""
