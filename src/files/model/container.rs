//! A safetensors file of real tensors, with one line of description and a checksum.
//!
//! The `safetensors` crate checks and writes the header. The tensors are streamed past it, as its own reader
//! needs the whole file in memory before it looks at a claim.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use efh_engine::internals::{Tensor, Tensors, Values};
use efh_runtime::error::damaged;
use efh_runtime::{Error, ErrorKind, Result};
use flate2::Crc;
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use crate::atomic::unwritable;
use crate::files::bytes::inaccessible;

/// The only key of the metadata, which safetensors writes in no fixed order.
const KEY: &str = "efh";
const CHECKSUM: &str = "checksum";
/// That of safetensors' own readers.
const MOST_HEADER_BYTES: u64 = 100_000_000;
/// The largest model's largest checkpoint has seven copies of 2³⁰ weights in `f64`.
const MOST_BYTES: u64 = 1 << 36;
/// The values that are converted at a time.
const PIECE: usize = 4096;

pub(super) fn write(
    file: &mut dyn Write,
    description: String,
    tensors: &BTreeMap<String, &Tensor>,
) -> Result<()> {
    let mut checksum = Crc::new();
    checksum.update(description.as_bytes());
    for (name, tensor) in tensors {
        checksum.update(name.as_bytes());
        bytes(&tensor.values).for_each(|piece| checksum.update(&piece));
    }
    // Wide values come first, so that all are aligned.
    let mut tensors = Vec::from_iter(tensors);
    tensors.sort_by_key(|(_, tensor)| dtype(&tensor.values) == Dtype::F32);
    let kinds =
        tensors.iter().map(|(name, tensor)| (name.as_str(), dtype(&tensor.values), tensor.shape.clone()));
    let mut end = 0;
    let infos = kinds.chain([(CHECKSUM, Dtype::U32, Vec::new())]).map(|(name, dtype, shape)| {
        let start = end;
        end += shape.iter().product::<usize>() * dtype.bitsize() / 8;
        (name.to_owned(), TensorInfo { dtype, shape, data_offsets: (start, end) })
    });
    let metadata = Metadata::new(Some(HashMap::from([(KEY.into(), description)])), infos.collect());
    let mut header =
        serde_json::to_vec(&metadata.expect("the tensors lie end to end")).expect("it is plain data");
    header.resize(header.len().next_multiple_of(8), b' ');
    if header.len() as u64 > MOST_HEADER_BYTES {
        let cause = format!("the names and labels need a header of more than {MOST_HEADER_BYTES} bytes");
        return Err(Error::new(ErrorKind::Limit, cause, "train on columns with shorter names, or none"));
    }
    let start = [(header.len() as u64).to_le_bytes().to_vec(), header];
    let values = tensors.iter().flat_map(|(_, tensor)| bytes(&tensor.values));
    let mut pieces = start.into_iter().chain(values).chain([checksum.sum().to_le_bytes().to_vec()]);
    pieces.try_for_each(|piece| file.write_all(&piece)).map_err(unwritable)
}

fn dtype(values: &Values) -> Dtype {
    if let Values::Single(_) = values { Dtype::F32 } else { Dtype::F64 }
}

fn bytes(values: &Values) -> Box<dyn Iterator<Item = Vec<u8>> + '_> {
    match values {
        Values::Single(values) => {
            Box::new(values.chunks(PIECE).map(|piece| piece.iter().flat_map(|x| x.to_le_bytes()).collect()))
        }
        Values::Double(values) => {
            Box::new(values.chunks(PIECE).map(|piece| piece.iter().flat_map(|x| x.to_le_bytes()).collect()))
        }
    }
}

/// A file that holds as many bytes as its header claims.
pub(super) struct Reader<F> {
    file: F,
    metadata: Metadata,
    /// Where the tensors begin.
    start: u64,
}

impl Reader<BufReader<File>> {
    pub fn open(path: &Path) -> Result<Self> {
        let length = std::fs::metadata(path).map_err(inaccessible)?.len();
        if length > MOST_BYTES {
            let cause = format!("the file holds more than the limit of {} GiB", MOST_BYTES >> 30);
            return Err(Error::new(ErrorKind::Limit, cause, "give the path of what `save` wrote"));
        }
        Self::new(length, || File::open(path).map(BufReader::new).map_err(inaccessible))
    }
}

impl<F: BufRead + Seek> Reader<F> {
    /// What has no `length`, such as a pipe, is never opened.
    pub fn new(length: u64, open: impl FnOnce() -> Result<F>) -> Result<Self> {
        let broken = |cause: String| {
            let cause = format!("this is not a whole safetensors file: {cause}");
            Error::new(ErrorKind::Format, cause, "get a complete, uncompressed copy of what `save` wrote")
        };
        let room = length.checked_sub(8).ok_or_else(|| broken(format!("it has only {length} bytes")))?;
        let (mut file, mut size) = (open()?, [0; 8]);
        file.read_exact(&mut size).map_err(inaccessible)?;
        if file.fill_buf().map_err(inaccessible)?.first() != Some(&b'{') {
            return Err(broken("it does not begin as a model file does".into()));
        }
        let size = u64::from_le_bytes(size);
        if size > room.min(MOST_HEADER_BYTES) {
            let cause =
                format!("it claims a header of {size} bytes, where {} fit", room.min(MOST_HEADER_BYTES));
            return Err(broken(cause));
        }
        let metadata: Metadata =
            serde_json::from_reader((&mut file).take(size)).map_err(|error| broken(error.to_string()))?;
        if metadata.data_len() as u64 != room - size {
            return Err(broken(format!(
                "it claims {} bytes of tensors, and has {}",
                metadata.data_len(),
                room - size
            )));
        }
        Ok(Self { file, metadata, start: 8 + size })
    }

    pub fn description(&self) -> Result<&str> {
        let description = self.metadata.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
        description.map(String::as_str).ok_or_else(|| {
            let cause = format!("the file has no metadata under {KEY:?}, so `save` did not write it");
            Error::new(
                ErrorKind::Format,
                cause,
                "use `from_sklearn` for scikit-learn's models, or else `with_parameters`",
            )
        })
    }

    /// The tensors, and whether they and the description have the checksum, if there is one.
    pub fn tensors(mut self) -> Result<(Tensors, Result<()>)> {
        let (mut tensors, mut checksum, mut stated) = (Tensors::new(), Crc::new(), None);
        checksum.update(self.description()?.as_bytes());
        for (name, info) in BTreeMap::from_iter(self.metadata.tensors()) {
            let (first, end) = info.data_offsets;
            self.file.seek(SeekFrom::Start(self.start + first as u64)).map_err(inaccessible)?;
            let (file, size) = (&mut self.file, end - first);
            if name == CHECKSUM && info.dtype == Dtype::U32 {
                stated = Some(numbers(file, size, &mut Crc::new(), u32::from_le_bytes)?);
                continue;
            }
            checksum.update(name.as_bytes());
            let values = match info.dtype {
                Dtype::F32 => Values::Single(numbers(file, size, &mut checksum, f32::from_le_bytes)?),
                Dtype::F64 => Values::Double(numbers(file, size, &mut checksum, f64::from_le_bytes)?),
                other => {
                    return Err(damaged(ErrorKind::Format, format!("{name:?} cannot hold {other}")));
                }
            };
            tensors.insert(name, Tensor { shape: info.shape.clone(), values });
        }
        let intact = match stated {
            Some(stated) if stated != [checksum.sum()] => Err(Error::new(
                ErrorKind::Format,
                "the contents do not have their checksum",
                "get an undamaged copy, or drop the tensor `checksum` if the file was edited on purpose",
            )),
            _ => Ok(()),
        };
        Ok((tensors, intact))
    }
}

fn numbers<V, const N: usize>(
    file: &mut impl Read,
    size: usize,
    checksum: &mut Crc,
    decode: fn([u8; N]) -> V,
) -> Result<Vec<V>> {
    let (mut values, mut buffer) = (Vec::new(), vec![0; size.min(PIECE * N)]);
    values.try_reserve_exact(size / N).map_err(|_| {
        Error::new(ErrorKind::Limit, format!("a tensor of {size} bytes does not fit in memory"), "free some")
    })?;
    while values.len() < size / N {
        let piece = &mut buffer[..(size - values.len() * N).min(PIECE * N)];
        file.read_exact(piece).map_err(inaccessible)?;
        checksum.update(piece);
        values.extend(piece.as_chunks().0.iter().copied().map(decode));
    }
    Ok(values)
}
