mod encoding;
mod verdicts;
