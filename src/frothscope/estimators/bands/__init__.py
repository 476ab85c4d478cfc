"""The condition paper's fine-tuned VGG16."""
