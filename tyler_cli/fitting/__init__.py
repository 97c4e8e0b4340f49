"""The parts of `tyler fit`: running a method, showing its estimate, and explaining a refusal."""
