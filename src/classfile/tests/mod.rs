pub mod builder;
mod checks;
mod instructions;
mod mutation;
mod text;
mod views;
