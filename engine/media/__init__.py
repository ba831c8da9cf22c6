"""Moving pictures: videos, folders of pictures and webcams in, and recordings out."""
