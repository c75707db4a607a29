"""Whether a change may pass: only if every baseline configuration was compared, and none lost."""
