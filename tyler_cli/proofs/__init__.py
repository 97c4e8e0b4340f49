"""What `tyler certify` and `tyler verify` share: their inputs and their wording."""
