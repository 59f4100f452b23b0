//! A damaged file gives an error: never a panic, a hang, a large allocation or another model.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use efh::prelude::*;
use efh::{ErrorKind, Trainer};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};

use crate::common::refusal;
use crate::memory::with_peak;
use crate::saving::{
    Clusters, Table, Topics, checkpoint_bytes, documents, measurements, penguins, scratch, table,
};

/// The files are a few kilobytes.
const LITTLE: usize = 1 << 20;

/// A file as another program would edit it, without its checksum.
#[derive(Clone)]
struct Contents {
    description: Value,
    tensors: BTreeMap<String, (Vec<usize>, Vec<f64>)>,
}

impl Contents {
    fn of(bytes: &[u8]) -> Self {
        let metadata = SafeTensors::read_metadata(bytes).unwrap().1;
        let tensors =
            SafeTensors::deserialize(bytes).unwrap().tensors().into_iter().filter_map(|(name, view)| {
                let values = match view.dtype() {
                    Dtype::F32 => {
                        view.data().as_chunks().0.iter().map(|&x| f32::from_le_bytes(x).into()).collect()
                    }
                    Dtype::F64 => view.data().as_chunks().0.iter().map(|&x| f64::from_le_bytes(x)).collect(),
                    _ => return None,
                };
                Some((name, (view.shape().to_vec(), values)))
            });
        let description = serde_json::from_str(&metadata.metadata().as_ref().unwrap()["efh"]).unwrap();
        Self { description, tensors: tensors.collect() }
    }

    fn bytes(&self) -> Vec<u8> {
        let bytes = |values: &[f64]| Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
        let data = Vec::from_iter(self.tensors.values().map(|(_, values)| bytes(values)));
        let views = self.tensors.iter().zip(&data);
        let views = views.map(|((name, (shape, _)), data)| {
            (name, TensorView::new(Dtype::F64, shape.clone(), data).unwrap())
        });
        safetensors::serialize(views, Some([("efh".into(), self.description.to_string())].into())).unwrap()
    }

    fn values(&mut self, name: &str) -> &mut [f64] {
        &mut self.tensors.get_mut(name).unwrap().1
    }
}

fn load<H: Harmonium>(bytes: &[u8]) -> efh::Result<Model<H>> {
    let (_folder, path) = scratch();
    std::fs::write(&path, bytes).unwrap();
    let (loaded, held) = with_peak(|| Model::<H>::load(&path));
    assert!(held < LITTLE, "loading held {held} bytes");
    loaded
}

/// A checkpoint after the second epoch or step.
fn stopped<H: Harmonium>(mut model: Model<H>, data: &Dataset, trainer: &impl Trainer) -> Vec<u8> {
    let mut verdicts = [ControlFlow::Continue(()), ControlFlow::Break(())].into_iter();
    model.fit_with(data, trainer, |_, _| verdicts.next().unwrap()).unwrap();
    checkpoint_bytes(&model)
}

#[test]
fn a_cut_or_changed_byte_is_noticed() {
    let bytes = stopped(table(), &penguins(), &Pcd::default().chains(2));
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    for length in (0..20).chain((0..200).map(|_| random.random_range(0..bytes.len()))) {
        refusal(load::<Table>(&bytes[..length]), ErrorKind::Format);
    }
    refusal(load::<Table>(&[&bytes[..], &[0]].concat()), ErrorKind::Format);
    for _ in 0..1500 {
        let (mut changed, place) = (bytes.clone(), random.random_range(0..bytes.len()));
        changed[place] ^= 1 << random.random_range(0..8);
        if let Ok(model) = load::<Table>(&changed) {
            assert!(checkpoint_bytes(&model) == bytes, "byte {place} changed the model");
        }
    }
}

#[test]
fn each_check_names_its_fault() {
    let whole = Contents::of(&stopped(table(), &penguins(), &Pcd::default()));
    load::<Table>(&whole.bytes()).unwrap();
    let refused = |kind, words: &str, edit: &dyn Fn(&mut Contents)| {
        let mut contents = whole.clone();
        edit(&mut contents);
        let error = refusal(load::<Table>(&contents.bytes()), kind);
        assert!(error.cause().contains(words) && error.file().is_some(), "{error}");
    };
    refused(ErrorKind::Format, "format 3", &|file| file.description = json!({"format": 3}));
    refused(ErrorKind::Format, "`w` is missing", &|file| _ = file.tensors.remove("w"));
    refused(ErrorKind::Format, "\"extra\"", &|file| {
        _ = file.tensors.insert("extra".into(), (vec![], vec![0.0]))
    });
    refused(ErrorKind::Shape, "[3, 9]", &|file| file.tensors.get_mut("w").unwrap().0.reverse());
    refused(ErrorKind::Shape, "`lambda`", &|file| {
        file.description["hidden"][0]["columns"] = json!(4_000_000)
    });
    refused(ErrorKind::Shape, "1 names", &|file| file.description["names"] = json!(["x"]));
    refused(ErrorKind::Shape, "3 labels", &|file| file.description["labels"]["4"] = json!(["a", "b", "c"]));
    refused(ErrorKind::Value, "`w` is not finite", &|file| file.values("w")[2] = f64::NAN);
    refused(ErrorKind::Value, "`chains` is not finite", &|file| file.values("run.chains")[2] = f64::INFINITY);

    refused(ErrorKind::Value, "takes none", &|file| file.values("origins")[2] = 1.0);
    refused(ErrorKind::Constraint, "must be below 0", &|file| file.values("theta")[1] = 0.5);
}

#[test]
fn a_claim_is_not_believed() {
    let claim = |header: &str| [&(header.len() as u64).to_le_bytes(), header.as_bytes()].concat();
    let header = |size: u64| [&size.to_le_bytes()[..], b"{}"].concat();
    let tensor = r#"{"w":{"dtype":"F32","shape":[32768,32768],"data_offsets":[0,4294967296]}}"#;
    for bytes in [
        claim(tensor),
        claim(&"{\"a\":".repeat(10_000)),
        header(u64::MAX),
        header(99_000_000),
        b"height,mass\n1,2\n".into(),
    ] {
        refusal(load::<Table>(&bytes), ErrorKind::Format);
    }
}

/// Replaces one value somewhere inside.
fn spoil(value: &mut Value, random: &mut Xoshiro256PlusPlus) {
    let odd = [
        json!(0),
        json!(1),
        json!(-1),
        json!(3000),
        json!(u64::MAX),
        json!(1e300),
        json!(""),
        json!([]),
        json!([0]),
        json!(null),
        json!(true),
    ];
    let inner = match value {
        Value::Array(values) => Vec::from_iter(values),
        Value::Object(fields) => Vec::from_iter(fields.values_mut()),
        _ => Vec::new(),
    };
    let place = random.random_range(0..=inner.len());
    match inner.into_iter().nth(place) {
        Some(inner) => spoil(inner, random),
        None => *value = odd[random.random_range(0..odd.len())].clone(),
    }
}

/// Whatever such a file loads as must score and resume, or say why not.
fn assert_survives_edits<H: Harmonium>(model: Model<H>, data: &Dataset, trainer: &impl Trainer) {
    let whole = Contents::of(&stopped(model, data, trainer));
    let (mut random, mut resumed) = (Xoshiro256PlusPlus::seed_from_u64(1), 0);
    for _ in 0..400 {
        let mut contents = whole.clone();
        let (name, (_, values)) =
            contents.tensors.iter_mut().nth(random.random_range(0..whole.tensors.len())).unwrap();
        let (name, place) = (name.clone(), random.random_range(0..values.len()));
        match random.random_range(0..8) {
            0..3 => spoil(&mut contents.description, &mut random),
            3 => _ = contents.tensors.remove(&name),
            _ => values[place] = [0.0, -1.0, 0.5, 7.0, 1e6, 9e15, 1e30, -1e300][random.random_range(0..8)],
        }
        let Ok(mut model) = load::<H>(&contents.bytes()) else { continue };
        resumed += usize::from(model.resume(data, trainer).is_ok());
        assert!(model.log_likelihood(data).ok().is_none_or(|score| !score.is_nan()));
    }
    assert!(resumed >= 40, "only {resumed} edits got as far as training");
}

#[test]
fn a_reservoir_must_hold_hidden_states() {
    for (shape, values, is_valid) in [
        (vec![1, 3], vec![0.0, 1.0, 1.0], true),
        (vec![1, 3], vec![0.0, 0.5, 1.0], false),
        (vec![1, 2], vec![0.0, 1.0], false),
        (vec![0, 3], vec![], false),
    ] {
        let mut contents = Contents::of(&stopped(table(), &penguins(), &Pcd::default()));
        contents.tensors.insert("reservoir".into(), (shape, values));
        let message = load::<Table>(&contents.bytes()).err().map(|error| error.to_string());
        assert_eq!(message.map(|message| message.contains("`reservoir`")), (!is_valid).then_some(true));
    }
}

#[test]
fn an_edited_file_never_panics_or_hangs() {
    let few = penguins().select_rows((0..344).step_by(6)).unwrap();
    assert_survives_edits(table(), &few, &Pcd::new(1).epochs(3).averaging(0.9).early_stopping(&few, 2));
    assert_survives_edits(
        Topics::new(5, 2).unwrap(),
        &documents(),
        &Tempered::new(1).temperatures(2).chains(2).epochs(3),
    );
    assert_survives_edits(
        Clusters::new(3, 2).unwrap(),
        &measurements(),
        &Em::default().iterations(2).restarts(2),
    );
}
