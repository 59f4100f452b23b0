//! `cargo bench --bench reading -- FILE`: the time of reading a CSV file, or of reading an idx file of images and
//! training on its pixels above 127.

use std::time::Instant;

use efh::prelude::*;

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Ink;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().skip(1).find(|argument| argument != "--bench").ok_or("give a file")?;
    let started = Instant::now();
    if path.contains("idx") {
        let grey = Dataset::from_idx(&path)?;
        let ink = grey.map(|pixel| f64::from(pixel > 127.0))?;
        Ink::new(grey.columns(), 500)?.fit(&ink, &Pcd::default().epochs(1))?;
    } else {
        std::hint::black_box(Dataset::from_csv(&path)?);
    }
    println!("{:.3} s", started.elapsed().as_secs_f64());
    Ok(())
}
