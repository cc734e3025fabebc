"""Evidence bundles: a run as a folder from which its verdict can be worked out again."""
