//! A chart as a file of its own.

use std::io;

use resvg::{tiny_skia, usvg};

use crate::Theme;
use crate::chart::Palette;

/// Sharp on a dense screen and in print.
const PIXELS_PER_POINT: u32 = 2;

/// In a page a chart takes the page's background. Alone it needs its own.
pub fn standalone_svg(svg: &str, theme: Theme) -> String {
    let plotters::style::RGBColor(red, green, blue) = Palette::of(theme).surface;
    svg.replacen('>', &format!(r##"><rect width="100%" height="100%" fill="#{red:02x}{green:02x}{blue:02x}"/>"##), 1)
}

/// Brings its own font, since a CI machine may have none.
pub fn png(svg: &str) -> io::Result<Vec<u8>> {
    let mut fonts = usvg::fontdb::Database::new();
    fonts.load_font_data(include_bytes!("../assets/inter-ascii.ttf").to_vec());
    let resolvers = usvg::Resolvers { font: &usvg::FontdbResolver::new(move || fonts), ..usvg::Resolvers::default() };
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers).map_err(io::Error::other)?;
    let size = tree.size().to_int_size();
    let mut pixels = tiny_skia::Pixmap::new(size.width() * PIXELS_PER_POINT, size.height() * PIXELS_PER_POINT)
        .ok_or_else(|| io::Error::other("the chart is too large"))?;
    let scale = tiny_skia::Transform::from_scale(PIXELS_PER_POINT as f32, PIXELS_PER_POINT as f32);
    resvg::render(&tree, scale, &mut pixels.as_mut());
    pixels.encode_png().map_err(io::Error::other)
}
