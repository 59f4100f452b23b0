//! A stream gives what its rows would give in memory, in the memory of a chunk.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use efh::prelude::*;
use efh::{Error, ErrorKind, Start};

use crate::common::{BitsBits, Kind, assert_close, correlated_rows, parameters, plain, refusal};
use crate::memory::with_peak;
use crate::saving::resuming::assert_resumes;
use crate::saving::{Clusters, TABLE, Table, checkpoint_bytes, measurements, penguins, scratch, table};

pub fn in_chunks(data: &Dataset, rows: usize) -> Chunks<'_> {
    let chunk = move |first: usize| data.select_rows(first..data.rows().min(first + rows));
    Chunks::new(move || (0..data.rows()).step_by(rows).map(chunk))
}

/// The chunks then have very different mean weights, and some rows none.
fn weighted(data: Dataset) -> Dataset {
    let weights = (0..data.rows()).map(|row| (row % 3 * (1 + row / 100)) as f64).collect::<Vec<_>>();
    data.with_weights(weights).unwrap()
}

#[test]
fn the_baseline_and_the_scores_are_those_of_all_the_rows() {
    let (data, mut whole, mut streamed) = (weighted(penguins()), table(), table());
    let stream = in_chunks(&data, 50);
    whole.fit(&data, &Independent::default()).unwrap();
    streamed.fit(&stream, &Independent::default()).unwrap();
    assert_close("the parameters", &parameters(&streamed), &parameters(&whole), 1e-5);
    let from_stream = [whole.log_likelihood(&stream), whole.bic(&stream), whole.aic(&stream)];
    let from_memory = [whole.log_likelihood(&data), whole.bic(&data), whole.aic(&data)];
    let log_z = whole.estimate_log_z(&data, &Ais::default()).unwrap();
    let [by_chunks, at_once] =
        [whole.log_likelihood_given(&stream, &log_z), whole.log_likelihood_given(&data, &log_z)];
    assert_close("the estimate", &[by_chunks.unwrap().mean], &[at_once.unwrap().mean], 1e-9);
    assert_close("the scores", &from_stream.map(Result::unwrap), &from_memory.map(Result::unwrap), 1e-9);
}

#[test]
fn em_takes_the_same_steps() {
    let (data, mut whole) = (weighted(measurements()), Clusters::new(3, 3).unwrap());
    whole.fit(&data, &Em::default().iterations(1)).unwrap();
    let (mut streamed, trainer) = (whole.clone(), Em::default().start(Start::Given).iterations(5));
    let reports =
        [whole.fit(&data, &trainer), streamed.fit(&in_chunks(&data, 70), &trainer)].map(Result::unwrap);
    assert_close("the likelihood", &[reports[1].log_likelihood], &[reports[0].log_likelihood], 1e-10);
    assert_close("the parameters", &parameters(&streamed), &parameters(&whole), 1e-5);
}

#[test]
fn em_starts_from_all_over_a_sorted_stream() {
    let chunk = |chunk: usize| {
        let mut noise = crate::common::noise(chunk as u64);
        Dataset::from_rows((0..300).map(|_| [(); 2].map(|()| 100.0 * (chunk / 3) as f64 + noise())))
    };
    let mut model = Clusters::new(2, 3).unwrap();
    model.fit(&Chunks::new(|| (0..9).map(chunk)), &Em::default().iterations(2)).unwrap();
    let weights = Vec::from_iter(model.components().unwrap().iter().map(Component::weight));
    assert_close("the weights", &weights, &[1.0 / 3.0; 3], 1e-5);
}

#[test]
fn unshuffled_batches_take_the_same_steps() {
    let (data, mut whole, mut streamed) = (penguins(), table(), table());
    let weights = Vec::from_iter((0..data.rows()).map(|row| (1 + row / 100) as f64));
    let (data, trainer) =
        (data.with_weights(weights).unwrap(), Exact::default().shuffled(false).batch_size(25).epochs(2));
    let reports =
        [whole.fit(&data, &trainer), streamed.fit(&in_chunks(&data, 100), &trainer)].map(Result::unwrap);
    assert_close("the parameters", &parameters(&streamed), &parameters(&whole), 1e-5);
    let [in_memory, from_stream] =
        reports.map(|report| [report.log_likelihood.unwrap(), report.learning_rate]);
    assert_close("the report", &from_stream, &in_memory, 1e-7);
}

#[test]
fn files_bring_their_own_order_of_columns_and_labels() {
    let (folder, _) = scratch();
    let paths = ["a.csv", "b.csv"].map(|name| folder.path().join(name));
    let header = TABLE.join(",");
    std::fs::write(&paths[0], format!("{header}\n40,3000,18,Gentoo,male\n41,3100,17,Gentoo,male\n")).unwrap();
    let other = "sex,species,bill_depth_mm,body_mass_g,bill_length_mm\nfemale,Adelie,16,3500,44\nNA,gentoo,15,3600,45\n";
    std::fs::write(&paths[1], other).unwrap();
    let stream = Chunks::new(|| paths.iter().map(Dataset::from_csv));
    assert_eq!((stream.columns().unwrap(), stream.category_counts().unwrap()), (5, vec![2, 2]));
    let mut model = Table::new(2, 1, [2, 2], 2).unwrap();
    model.fit(&stream, &Independent::default()).unwrap();
    assert_eq!(model.labels("species").unwrap(), ["Gentoo", "Adelie"]);
    // Three of four rows, and half of the one more row that the baseline counts.
    let theta = model.theta();
    assert_close("the odds of a Gentoo", &[(theta[6] - theta[7]).exp()], &[3.5 / 1.5], 1e-6);
    model.fit(&stream, &Pcd::default().epochs(2)).unwrap();
    refusal(Table::new(2, 1, [1, 2], 2).unwrap().fit(&stream, &Pcd::default()), ErrorKind::Shape);
}

#[test]
fn a_run_on_a_stream_resumes() {
    let data = penguins();
    assert_resumes(&table(), &in_chunks(&data, 120), &Pcd::default().epochs(3));
    assert_resumes(
        &Clusters::new(3, 2).unwrap(),
        &in_chunks(&measurements(), 120),
        &Em::default().iterations(3).tolerance(0.0),
    );
}

#[test]
fn a_run_resumes_at_the_chunk_that_could_not_be_read() {
    let (data, trainer, mut through) = (penguins(), Pcd::new(1).epochs(3).shuffled(false), table());
    let stream = in_chunks(&data, 120);
    let report = through.fit(&stream, &trainer).unwrap();
    // Four passes of three chunks come before the first epoch.
    for failing in 15..21 {
        let (read, mut model) = (AtomicUsize::new(0), table());
        let flaky =
            |chunk| if read.fetch_add(1, Relaxed) == failing { Err(Error::other("no")) } else { chunk };
        let flaky = Chunks::new(|| stream.iter().map(flaky));
        assert_eq!(model.fit(&flaky, &trainer).unwrap_err().cause(), "no");
        let mut epochs = 0;
        assert_eq!(model.resume_with(&flaky, &trainer, |_, _| epochs += 1).unwrap(), report);
        assert_eq!(epochs, 7 - failing / 3);
        assert!(checkpoint_bytes(&model) == checkpoint_bytes(&through));
    }
}

#[test]
fn numbers_in_one_chunk_are_labels_if_another_has_text() {
    let ((_folder, path), trainer) = (scratch(), Pcd::new(1).epochs(2));
    let chunks = ["1", "2+"].map(|last| {
        std::fs::write(&path, format!("a,b,c,d,e\n1,2,3,1,x\n2,1,4,{last},y\n")).unwrap();
        if last == "1" { Csv::new() } else { Csv::new().categories(["d"]) }.read(&path)
    });
    let (stream, mut model) = (Chunks::new(|| chunks.clone()), table());
    model.fit_with(&stream, &trainer, |_, _| ControlFlow::Break(())).unwrap();
    assert_eq!(model.labels("d").unwrap(), ["1", "2+"]);
    assert_eq!(model.resume(&stream, &trainer).unwrap().epoch, 2);
}

#[test]
fn a_run_that_a_watcher_stops_between_chunks_resumes() {
    let (data, trainer, (_folder, path)) =
        (penguins(), Tempered::default().temperatures(3).epochs(1).shuffled(false), scratch());
    let (stream, mut through, mut stopped) = (in_chunks(&data, 120), table(), table());
    let report = through.fit(&stream, &trainer).unwrap();
    let first = efh::watch(|_| ControlFlow::Break(()), || stopped.fit(&stream, &trainer)).unwrap();
    assert_eq!((first.epoch, first.rows), (0, 120));
    stopped.save_checkpoint(&path).unwrap();
    let mut resumed = Table::load(&path).unwrap();
    assert_eq!(resumed.resume(&stream, &trainer).unwrap(), report);
    assert!(checkpoint_bytes(&resumed) == checkpoint_bytes(&through));
}

#[test]
fn partial_fit_keeps_its_optimiser_and_chains_through_a_checkpoint() {
    let (data, trainer, (_folder, path)) =
        (penguins(), Pcd::default().schedule(Schedule::Constant).batch_size(32), scratch());
    let mut through = table();
    through.fit(&data, &trainer.clone().epochs(3)).unwrap();
    table().save(&path).unwrap();
    for calls in 1..=3 {
        let mut model = Table::load(&path).unwrap();
        assert_eq!(model.partial_fit(&data, &trainer).unwrap().rows, calls * data.rows());
        model.save_checkpoint(&path).unwrap();
    }
    let mut model = Table::load(&path).unwrap();
    assert_eq!(parameters(&model), parameters(&through));
    // A short chunk has a short batch, and the same chains.
    assert_eq!(model.partial_fit(&data.select_rows([0]).unwrap(), &trainer).unwrap().epoch, 4);
    assert_eq!(model.partial_fit(&data, &Cd::default()).unwrap().epoch, 1);
    refusal(model.partial_fit(&data, &trainer.averaging(0.5)), ErrorKind::Setting);
    refusal(model.partial_fit(&data, &Independent::default()), ErrorKind::Unavailable);
}

#[test]
fn a_bad_stream_is_refused_and_the_model_stays() {
    let bits = correlated_rows(Kind::Bits, 40, 4);
    let (mut model, trainer) = (BitsBits::new(4, 2).unwrap(), plain!(Cd::default().epochs(2)));
    model.fit(&bits, &trainer).unwrap();
    let before = checkpoint_bytes(&model);
    let halves = bits.map(|_| 0.5).unwrap();
    let error = refusal(
        model.fit(&Chunks::new(|| [Ok(bits.clone()), Ok(halves.clone())]), &trainer),
        ErrorKind::Value,
    );
    assert!(error.cause().starts_with("in chunk 1") && error.row() == Some(0), "{error}");
    refusal(model.fit(&Chunks::new(|| []), &trainer), ErrorKind::Shape);
    refusal(model.log_likelihood(&Chunks::new(|| [])), ErrorKind::Shape);
    let broken = Chunks::new(|| [Ok(bits.clone()), Err(Error::other("the line is down"))]);
    assert_eq!(model.fit(&broken, &trainer).unwrap_err().cause(), "the line is down");
    // Two passes come before the first epoch.
    for (later, kind) in [
        (vec![&bits], ErrorKind::Shape),
        (vec![&bits; 3], ErrorKind::Shape),
        (vec![&bits, &halves], ErrorKind::Value),
    ] {
        let passes = AtomicUsize::new(0);
        let chunks = || if passes.fetch_add(1, Relaxed) < 2 { vec![&bits; 2] } else { later.clone() };
        refusal(model.fit(&Chunks::new(|| chunks().into_iter().cloned().map(Ok)), &trainer), kind);
    }
    assert!(checkpoint_bytes(&model) == before);
}

#[test]
fn ten_times_the_rows_need_the_same_memory() {
    let (table_rows, points) = (penguins(), measurements());
    let peaks = |chunks: usize| {
        let [rows, points] = [&table_rows, &points]
            .map(|data| Chunks::new(move || (0..chunks).map(|_| data.select_rows(0..300))));
        let (mut model, trainer) = (table(), Pcd::new(1).epochs(1).batch_size(50));
        [
            with_peak(|| _ = model.fit(&rows, &trainer).unwrap()),
            with_peak(|| _ = model.log_likelihood(&rows).unwrap()),
            with_peak(|| {
                rows.iter().for_each(|chunk| _ = model.partial_fit(&chunk.unwrap(), &trainer).unwrap())
            }),
            with_peak(|| {
                _ = Clusters::new(3, 2).unwrap().fit(&points, &Em::default().iterations(2)).unwrap()
            }),
        ]
    };
    // The sample holds other rows, with other numbers of non-zeros. A byte for each further row would be 27,000.
    for (((), few), ((), many)) in peaks(10).into_iter().zip(peaks(100)) {
        assert!(many.abs_diff(few) <= 9000, "{few} bytes for 3,000 rows, and {many} for 30,000");
    }
}
