create or replace view kj.file_changes as
select f.id, c.label as context, c.uid as context_id, f.turn_id, f.ask_id, f.path, o.hash as before_hash, f.after_hash,
  f.undone_at
from kernel.file_change f
join kernel.turn t on t.id = f.turn_id
join kernel.context c on c.id = t.context_id
left join kernel.object o on o.id = f.before_id
where not exists (select from kernel.outcome failed where failed.ask_id = f.ask_id and failed.outcome = 'failed');

comment on view kj.file_changes is
  'What the file tools changed. `before_hash` is in the content store, or null for a new file.';
