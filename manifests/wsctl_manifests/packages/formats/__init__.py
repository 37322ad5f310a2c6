"""The file formats that several ecosystems share, read with line numbers."""
