mod language;
mod samples;
