"""The machinery that judges a target by a catalogue of properties, whatever they are about."""
