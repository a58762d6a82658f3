"""Reading images, masks and folders of them: ground truth and predictions."""
