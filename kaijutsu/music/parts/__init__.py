"""The parts that scripted players play, by rule."""
