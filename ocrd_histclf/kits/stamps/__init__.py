"""What stamp finders share: cropping, matching, naming, and telling lettering from text."""
