//! Draws the comparisons as a bar chart, with a separate scale for each workload.

use crate::Comparison;

const LINE: usize = 24;
const LABEL_WIDTH: f64 = 250.0;
const MAX_BAR_WIDTH: f64 = 400.0;

pub fn svg(comparisons: &[Comparison]) -> String {
    let (mut shapes, mut y) = (String::new(), 0);
    for Comparison { work, contenders } in comparisons {
        y += LINE + LINE / 3;
        shapes += &format!("<text x='12' y='{y}' font-weight='bold'>{work}</text>\n");
        let slowest = contenders.iter().map(|(_, figures)| figures.wall).fold(0.0, f64::max);
        for (tool, figures) in contenders {
            y += LINE;
            let (tool, width) = (tool.replace('`', ""), MAX_BAR_WIDTH * figures.wall / slowest);
            let color = if tool.starts_with("nodetype") { "#1f6feb" } else { "#8c959f" };
            shapes += &format!(
                "<text x='12' y='{y}'>{tool}</text><rect x='{LABEL_WIDTH}' y='{top}' width='{width:.1}' height='16' fill='{color}'/>\
                 <text x='{end:.1}' y='{y}'>{wall:.2} s</text>\n",
                top = y - 13,
                end = LABEL_WIDTH + width + 6.0,
                wall = figures.wall,
            );
        }
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='720' height='{height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{shapes}</svg>\n",
        height = y + LINE,
    )
}
