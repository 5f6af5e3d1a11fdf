use plotters::style::RGBColor;

use super::Theme;

/// These match the window's colours in `ui/src/styles/tokens.css`.
pub struct Palette {
    pub surface: RGBColor,
    pub grid: RGBColor,
    pub text: RGBColor,
    pub accent: RGBColor,
    pub green: RGBColor,
    pub yellow: RGBColor,
    pub red: RGBColor,
}

const LIGHT: Palette = Palette {
    surface: rgb(0xffffff),
    grid: rgb(0xe6e7eb),
    text: rgb(0x636873),
    accent: rgb(0x4c56d0),
    green: rgb(0x2da568),
    yellow: rgb(0xdc9a1a),
    red: rgb(0xe0444e),
};

const DARK: Palette = Palette {
    surface: rgb(0x17181c),
    grid: rgb(0x292b32),
    text: rgb(0x969ba7),
    accent: rgb(0x939bff),
    green: rgb(0x3aa872),
    yellow: rgb(0xd9a036),
    red: rgb(0xea5c65),
};

const fn rgb(hex: u32) -> RGBColor {
    RGBColor((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

impl Palette {
    pub fn of(theme: Theme) -> &'static Self {
        match theme {
            Theme::Light => &LIGHT,
            Theme::Dark => &DARK,
        }
    }
}
