"""The same entry point as the knn-gui command."""

from knn_gui.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
