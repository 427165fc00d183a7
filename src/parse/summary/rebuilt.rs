//! What comes of a table or a description.

/// The objects in one table or description. There are none if it is of a kind that is not read.
pub(crate) struct Summary {
    pub(crate) objects: Vec<Rebuilt>,
    /// How many lines it took.
    pub(crate) len: usize,
}

pub(crate) struct Rebuilt {
    /// Where it starts among the summary's lines, from 0.
    pub(crate) line: u32,
    /// Each field is on the line that it was read from.
    pub(crate) json: String,
}
