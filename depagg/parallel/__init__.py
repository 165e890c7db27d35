"""Worker processes, clusters and their memory."""
