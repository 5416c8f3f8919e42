create or replace function kj.promote_artefact(
  context text, name text, file jsonb, parts text[], ask uuid default null, inputs jsonb default '[]',
  scored_by bigint[] default '{}'
)
returns kj.artefacts
language plpgsql security definer set search_path = ''
as $$
declare
  source kernel.context := (select c from kernel.context c where c.id = (select kernel.find_context(context)));
  call kernel.ask := (select a from kernel.ask a where a.id = ask);
  turn kernel.turn := (select t from kernel.turn t where t.id = call.turn_id);
  measured bigint[] := call.call_block_id || scored_by;
  final_metrics jsonb;
  printers bigint[];
  next_version integer;
  added bigint;
begin
  perform kernel.actor();
  if not exists (select from kernel.metric m where m.block_id = any (measured)) then
    measured := array(
      select max(m.block_id) from kernel.metric m where m.context_id = coalesce(turn.context_id, source.id)
    );
  end if;
  -- A later command adds metrics, and overrules none that the file's own command printed.
  select coalesce(jsonb_object_agg(last.name, last.value), '{}'), array_agg(last.block_id) into final_metrics, printers
  from (
    select distinct on (m.name) m.name, m.value, m.block_id from kernel.metric m
    where m.block_id = any (measured) order by m.name, m.block_id = call.call_block_id desc, m.id desc
  ) last;

  insert into kernel.artefact_name as n values (kj.require_artefact_name(name), 1)
  on conflict on constraint artefact_name_pkey do update set last_version = n.last_version + 1
  returning n.last_version into next_version;

  insert into kernel.artefact (
    name, version, kind, path, hash, size, is_executable, is_altered, is_unsure, made_at, context_uid, context_label,
    model, prompt, command, metrics, metrics_command, promoter_id, promoted_at
  )
  select promote_artefact.name, next_version, f.kind, f.path, f.hash, f.size, f.is_executable, f.is_altered, f.is_unsure,
    f.made_at, source.uid, source.label,
    (
      select m.backend || '/' || m.model from kernel.block b join kj.model_calls m on m.id = b.model_call_id
      where b.id = call.call_block_id
    ),
    (
      select y.content from kernel.revision r join kernel.body y on y.id = r.body_id
      where r.context_id = turn.context_id
        and r.block_id = coalesce((select k.prompt_id from kernel.checkpoint k where k.key = ask), turn.prompt_id)
      order by r.version limit 1
    ),
    case when call.tool in ('shell', 'kj') then call.source end,
    final_metrics,
    (select string_agg(r.command, e'\n' order by r.run) from kj.runs r where r.run = any (printers)),
    kernel.actor(), kernel.now()
  from jsonb_to_record(file) f (
    kind text, path text, hash text, size bigint, is_executable boolean, is_altered boolean, is_unsure boolean,
    made_at timestamptz
  )
  returning id into added;

  insert into kernel.artefact_part (artefact_id, ordinal, object_id)
  select added, p.ordinal, (kernel.find_object(p.hash)).id from unnest(parts) with ordinality p (hash, ordinal);
  insert into kernel.artefact_input (artefact_id, path, hash, size, object_id)
  select added, i.path, i.hash, i.size, case when i.is_kept then (kernel.find_object(i.hash)).id end
  from jsonb_to_recordset(inputs) i (path text, hash text, size bigint, is_kept boolean);
  return kj.artefact(name, next_version);
end $$;

comment on function kj.promote_artefact is
  'Give stored `parts` a name and its next version, and copy in what lay behind the call `ask`. `file` has the fields '
  'kind, path, hash, size, is_executable, is_altered, is_unsure and made_at. `scored_by` are later runs that '
  'measured it. Only the verb reads files.';
