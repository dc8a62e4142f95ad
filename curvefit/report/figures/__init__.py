"""What all figures share: the style, the layout, axes and common panels."""
