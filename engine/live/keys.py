"""The keys of a developer's window."""

from engine.input.keys import KeyCode

INSPECTOR_KEY, STATISTICS_KEY, RELOAD_KEY, SCREENSHOT_KEY = KeyCode.F1, KeyCode.F3, KeyCode.F5, KeyCode.F12
PAUSE_KEY, STEP_KEY = KeyCode.F6, KeyCode.F7
DEVELOPER_KEYS = {INSPECTOR_KEY, STATISTICS_KEY, RELOAD_KEY, SCREENSHOT_KEY, PAUSE_KEY, STEP_KEY}
