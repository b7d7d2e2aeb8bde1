from knn_gui.cli import main

raise SystemExit(main())
