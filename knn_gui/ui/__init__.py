"""The Qt widgets. They display the results that `knn_gui.engine` computes."""
