//! Model files and pictures.

use efh::pictures::{Curves, Ellipses, ImageGrid};
use efh::prelude::*;
use efh::{ErrorKind, LoadModel, Result, SaveModel, SklearnFiles};

use super::{BITS, MEASURED};
use crate::format_1::declarations::{Bits, Clusters};
use crate::format_1::{path, rows};

#[test]
fn models_are_saved_and_loaded() -> Result<()> {
    let (folder, model) = (tempfile::tempdir()?, <Bits as LoadModel>::load(path("bits-cd.safetensors"))?);
    let file = folder.path().join("model.safetensors");
    SaveModel::save(&model, &file)?;
    model.save_checkpoint(&file)?;
    assert_eq!(Bits::load(&file)?.w(), model.w());
    assert!(
        <Model<Bits> as SklearnFiles>::from_sklearn(&file)
            .is_err_and(|error| error.kind() == ErrorKind::Format)
    );
    Ok(())
}

#[test]
fn pictures_are_drawn() -> Result<()> {
    let (folder, mut model, data) = (tempfile::tempdir()?, Bits::new(3, 2)?, rows(&BITS));
    let [png, svg] = ["a.png", "a.svg"].map(|name| folder.path().join(name));
    let mut curves =
        Curves::new().title("Title").x_label("x").y_label("y").series("given", [(1, 0.5), (2, 0.7)]);
    curves.push("pushed", 1_usize, 0.1);
    model.fit_with(&data, &Cd::default().epochs(2), |report, _| curves.push_report(report))?;

    let grids = [
        ImageGrid::filters(&model, 3, 1).per_row(1).magnification(2),
        ImageGrid::rows(&data, 1, 1).rgb().range(0.0, 1.0),
        ImageGrid::rows(&data, 1, 1).planar_rgb(),
    ];
    for grid in grids {
        grid.save(&png)?;
        assert_eq!(std::fs::read(&png)?, grid.to_png()?);
    }

    let (mut mixture, data) = (Clusters::new(2, 2)?, rows(&MEASURED));
    mixture.fit_with(&data, &Em::default(), |report, _| curves.push_em_report(report))?;
    curves.save(&svg)?;
    assert_eq!(std::fs::read_to_string(&svg)?, curves.to_svg()?);
    let ellipses = Ellipses::new(&mixture, &data, "height", 1)?
        .std_devs([1.0, 2.0])
        .title("Title")
        .x_label("x")
        .y_label("y");
    ellipses.save(&svg)?;
    assert_eq!(std::fs::read_to_string(&svg)?, ellipses.to_svg()?);
    Ok(())
}
