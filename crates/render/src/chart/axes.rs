//! What lies behind the data: zones, grid lines and labels.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::palette::Palette;
use super::scale::{GREEN_FROM, Scale, YELLOW_FROM};
use super::{Area, Drawn, Point};

/// Pixels from the middle of one label on the horizontal axis to the next, at least.
const LABEL_SPACING: i32 = 84;
const HALF_A_LABEL: i32 = 22;

pub fn zones(area: &Area, scale: &Scale, palette: &Palette) -> Drawn {
    let across = area.get_x_range();
    let zones = [
        (scale.low, YELLOW_FROM, palette.red),
        (YELLOW_FROM, GREEN_FROM, palette.yellow),
        (GREEN_FROM, 1.0, palette.green),
    ];
    zones.into_iter().try_for_each(|(from, to, colour)| {
        area.draw(&Rectangle::new([(across.start, to), (across.end, from)], colour.mix(0.08).filled()))
    })
}

pub fn values(area: &Area, scale: &Scale, palette: &Palette) -> Drawn {
    let width = area.dim_in_pixel().0 as i32;
    scale.ticks.iter().try_for_each(|(value, label)| {
        // A line would straddle two rows of pixels and blur.
        let rule = Rectangle::new([(0, 0), (width, 1)], palette.grid.filled());
        let text = Text::new(label.clone(), (-8, 0), lettering(palette, HPos::Right));
        area.draw(&(EmptyElement::at((area.get_x_range().start, *value)) + rule + text))
    })
}

/// Labels as many points as fit, starting from the newest, and never repeats a label.
pub fn labels(area: &Area, scale: &Scale, points: &[Point], palette: &Palette) -> Drawn {
    let right_edge = area.get_pixel_range().0.end;
    let mut previous: Option<(i32, &str)> = None;
    for (index, point) in points.iter().enumerate().rev() {
        let foot = (index as f64, scale.low);
        let x = area.map_coordinate(&foot).0;
        if previous.is_some_and(|(at, label)| at - x < LABEL_SPACING || label == point.label) {
            continue;
        }
        let shift = (right_edge - HALF_A_LABEL / 2 - x).min(0);
        let text = Text::new(point.label.clone(), (shift, 15), lettering(palette, HPos::Center));
        area.draw(&(EmptyElement::at(foot) + text))?;
        previous = Some((x, &point.label));
    }
    Ok(())
}

fn lettering(palette: &Palette, anchor: HPos) -> TextStyle<'_> {
    ("Inter Variable, Inter, sans-serif", 13.5).into_font().color(&palette.text).pos(Pos::new(anchor, VPos::Center))
}
