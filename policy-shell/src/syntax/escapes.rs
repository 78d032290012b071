//! The escapes of `$'…'`.

use crate::glob::is_gap;

/// `None` where the result depends on the locale, or is cut short by a NUL.
pub(super) fn decode(quoted: &str) -> Option<String> {
    let (mut text, mut characters) = (String::new(), quoted.chars().peekable());
    while let Some(character) = characters.next() {
        if character != '\\' {
            text.push(character);
            continue;
        }
        let (radix, most_digits) = match *characters.peek()? {
            '0'..='7' => (8, 3),
            'x' => (16, 2),
            'u' => (16, 4),
            'U' => (16, 8),
            simple => {
                let at = "abeEfnrtv\\'\"?".find(simple)?;
                text.extend("\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?".chars().nth(at));
                characters.next();
                continue;
            }
        };
        characters.next_if(|_| radix == 16);
        let digits = std::iter::from_fn(|| characters.next_if(|it| it.is_digit(radix)));
        let code = u32::from_str_radix(&String::from_iter(digits.take(most_digits)), radix).ok()?;
        let is_sure = |it: &char| *it != '\0' && !is_gap(*it) && (it.is_ascii() || most_digits > 3);
        text.push(char::from_u32(code).filter(is_sure)?);
    }
    Some(text)
}
