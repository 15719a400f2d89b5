//! The warehouse as a nodetype project.

use std::path::Path;
use std::{fs, io};

use crate::{Kind, Warehouse, write};

impl Warehouse {
    /// Writes the warehouse as a nodetype project.
    pub fn write_nodetype(&self, directory: &Path) -> io::Result<()> {
        write(directory, "nodetype.yml", "name: bench\nlocations: [DW, RAW]\n")?;
        self.0.iter().try_for_each(|node| {
            let mut text = match node.kind {
                Kind::Source => "type: source\nlocation: RAW\n".to_owned(),
                Kind::Work => "type: work\n".to_owned(),
                Kind::Type1 => "type: dimension\nconfig: {business_key: id}\n".to_owned(),
                Kind::Type2 => {
                    format!("type: dimension\nconfig: {{business_key: id, change_tracking: {:?}}}\n", node.tracked())
                }
                Kind::Fact => "type: fact\nconfig: {business_key: id, last_modified: loaded_at}\n".to_owned(),
            };
            let is_built = node.kind != Kind::Source;
            if is_built {
                text +=
                    &format!("from: |\n  {}\n", self.joins(node, |parent| format!("{{{{ ref('{}') }}}}", parent.name)));
            }
            text += "columns:\n";
            for (name, data_type, expr) in node.all_columns() {
                text += &format!("  - name: {name}\n    type: {data_type}\n");
                text.extend(is_built.then(|| format!("    expr: {expr}\n")));
            }
            write(directory, &format!("nodes/{}.yml", node.name), &text)
        })
    }
}

/// Changes one expression of a node that is not a source.
pub fn edit_node(directory: &Path, index: usize) -> io::Result<()> {
    let file = directory.join(format!("nodes/node_{index}.yml"));
    fs::write(&file, fs::read_to_string(&file)?.replace("expr: t0.id", "expr: t0.id + 0"))
}
