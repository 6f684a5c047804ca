"""How each rule has done: what it stopped, and how often that was wrong."""
