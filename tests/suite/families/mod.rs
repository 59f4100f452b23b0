//! The built-in scalar families, and the language that they are declared in.

mod draws;
mod every_family;
mod language;
mod terms;
