"""The playground: any loss and setting, on presets, drawn points or a table of the visitor’s own."""
