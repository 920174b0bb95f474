//! Finds memories in the pages of a SQLite file whose tables no longer lead to them. The layout is that of
//! sqlite.org/fileformat2.html; SQLCipher encrypts each page with AES-256-CBC, and puts the IV behind it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use rusqlite::types::Value;

use crate::Result;
use crate::key::StoreKey;

const PAGE_BYTES: usize = 4096;
const TABLE_LEAF: u8 = 0x0d;
const MAX_RECORD_BYTES: usize = 64 << 20;

pub struct Pages<'a> {
    pub file: File,
    pub key: Option<&'a StoreKey>,
}

impl Pages<'_> {
    /// `visit` gets the table and the row. A page does not say whose it is, but the number of columns does.
    pub fn carve(&mut self, visit: &mut dyn FnMut(&str, Vec<Value>) -> Result<()>) -> Result<()> {
        let pages = self.file.metadata().map_or(0, |file| file.len() / PAGE_BYTES as u64);
        // The first page holds only the schema.
        for number in 2..=pages {
            let Some(page) = self.page(number).filter(|page| page[0] == TABLE_LEAF) else { continue };
            let pointers = page[8..].as_chunks().0.iter().take(u16::from_be_bytes([page[3], page[4]]).into());
            for pointer in pointers {
                match page.get(u16::from_be_bytes(*pointer).into()..).and_then(|cell| self.row(cell, page.len())) {
                    // A row that was written before format 8 has no `metadata`, and before format 5 no `quote`.
                    Some(row) if (27..=29).contains(&row.len()) => visit("memories", row)?,
                    Some(row) if row.len() == 7 => visit("shelves", row)?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Its usable part.
    fn page(&mut self, number: u64) -> Option<Vec<u8>> {
        let mut page = vec![0; PAGE_BYTES];
        self.file.seek(SeekFrom::Start(number.checked_sub(1)? * PAGE_BYTES as u64)).ok()?;
        self.file.read_exact(&mut page).ok()?;
        match self.key {
            Some(key) => decrypted(page, key),
            None => Some(page),
        }
    }

    fn row(&mut self, mut cell: &[u8], usable: usize) -> Option<Vec<Value>> {
        let size = usize::try_from(varint(&mut cell)?).ok().filter(|size| *size <= MAX_RECORD_BYTES)?;
        let rowid = varint(&mut cell)?;
        let (most, least) = (usable - 35, (usable - 12) * 32 / 255 - 23);
        let spilling = || Some(least + (size - least) % (usable - 4)).filter(|local| *local <= most).unwrap_or(least);
        let (local, rest) = cell.split_at_checked(if size <= most { size } else { spilling() })?;
        let (mut record, mut next) = (local.to_vec(), rest.first_chunk().copied());
        while record.len() < size {
            let page = self.page(u32::from_be_bytes(next?).into())?;
            record.extend(page[4..].iter().take(size - record.len()));
            next = page.first_chunk().copied();
        }
        // The key is not stored again among the columns.
        let mut row = values(&record)?;
        *row.first_mut().filter(|key| **key == Value::Null)? = Value::Integer(rowid);
        Some(row)
    }
}

#[cfg(feature = "encryption")]
fn decrypted(mut page: Vec<u8>, key: &StoreKey) -> Option<Vec<u8>> {
    use aes::cipher::block_padding::NoPadding;
    use aes::cipher::{BlockModeDecrypt, KeyIvInit};

    const IV_BYTES: usize = 16;
    /// The IV and a checksum.
    const RESERVED_BYTES: usize = 80;
    let reserved = page.split_off(PAGE_BYTES - RESERVED_BYTES);
    let cipher = cbc::Decryptor::<aes::Aes256>::new_from_slices(&key.0, &reserved[..IV_BYTES]).ok()?;
    cipher.decrypt_padded::<NoPadding>(&mut page).ok()?;
    Some(page)
}

#[cfg(not(feature = "encryption"))]
fn decrypted(_page: Vec<u8>, _key: &StoreKey) -> Option<Vec<u8>> {
    None
}

fn varint(bytes: &mut &[u8]) -> Option<i64> {
    let mut number = 0;
    for _ in 0..8 {
        let byte = bytes.split_off_first()?;
        number = number << 7 | i64::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(number);
        }
    }
    Some(number << 8 | i64::from(*bytes.split_off_first()?))
}

/// `None` unless it is a whole record with no blob.
fn values(record: &[u8]) -> Option<Vec<Value>> {
    let mut after_size = record;
    let header_size = usize::try_from(varint(&mut after_size)?).ok()?;
    let (mut header, mut body) = (record.get(record.len() - after_size.len()..header_size)?, &record[header_size..]);
    let mut row = Vec::new();
    while !header.is_empty() {
        row.push(match usize::try_from(varint(&mut header)?).ok()? {
            0 => Value::Null,
            sort @ 1..=6 => {
                let bytes = body.split_off(..[1, 2, 3, 4, 6, 8][sort - 1])?;
                Value::Integer(
                    bytes[1..].iter().fold(i64::from(bytes[0] as i8), |high, low| high << 8 | i64::from(*low)),
                )
            }
            7 => Value::Real(f64::from_be_bytes(body.split_off(..8)?.try_into().ok()?)),
            sort @ (8 | 9) => Value::Integer(i64::from(sort == 9)),
            sort @ 13.. if sort % 2 == 1 => {
                Value::Text(str::from_utf8(body.split_off(..(sort - 13) / 2)?).ok()?.into())
            }
            _ => return None,
        });
    }
    body.is_empty().then_some(row)
}
