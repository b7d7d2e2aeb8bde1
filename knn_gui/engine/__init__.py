"""Application state and background tasks: the document and its controllers. Uses QtCore only."""
