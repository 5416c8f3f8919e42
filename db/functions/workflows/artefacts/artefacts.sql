create or replace view kj.artefacts as
select a.name::text collate "default" as name, a.version, a.kind, a.path, a.hash, a.size, a.context_label as context,
  a.context_uid as context_id, a.model, a.prompt, a.command, (
    select coalesce(jsonb_agg(jsonb_build_object(
      'path', i.path, 'hash', i.hash, 'size', i.size, 'is_kept', i.object_id is not null
    ) order by i.path), '[]')
    from kernel.artefact_input i where i.artefact_id = a.id
  ) as inputs,
  a.metrics, a.metrics_command, a.is_altered, a.is_unsure, a.is_executable, a.made_at, promoter.name as promoted_by,
  a.promoted_at, array(
    select o.hash::text collate "default" from kernel.artefact_part p join kernel.object o on o.id = p.object_id
    where p.artefact_id = a.id order by p.ordinal
  ) as parts
from kernel.artefact a
join kernel.character promoter on promoter.id = a.promoter_id;

comment on view kj.artefacts is
  'Each version of each promoted file, with the prompt, command, inputs and final metrics behind it, as they were. '
  '`hash` is the SHA-256 of the whole, and `parts` are the stored objects that hold it, in order.';
