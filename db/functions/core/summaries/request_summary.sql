create or replace function kernel.request_summary(
  source bigint, after bigint, budget integer, task text, drift bigint default null, arguments jsonb default '{}'
)
returns uuid
language plpgsql
as $$
declare
  at_version bigint := kernel.require_version(source, null);
  scribe kernel.context;
  helper record;
  told record;
  asker bigint := (kernel.acting_context()).id;
begin
  if budget not between 1000 and 4000000 then
    raise 'a summary cannot be written from % characters', budget
      using errcode = 'KJ706', hint = 'give 1000 to 4000000';
  end if;
  select * into helper from kernel.helper_model('scribe', source);
  -- A scribe that was cast may hold far less than the model whose work it reads.
  told := kernel.transcript(source, at_version, after, least(coalesce(budget, 400000), (
    select p.context_window * 2
    from kernel.resolve_model(helper.backend_id, helper.model, 'scribe') r, kernel.traits(r.backend_id, r.model) p
  )));
  if told.text is null then
    raise '% has nothing to summarise', (select to_json(c.label) from kernel.context c where c.id = source)
      using errcode = 'KJ707', hint = 'only finished turns and notes count, and for a merge only those since the fork';
  end if;

  scribe := kernel.create_scribe(source);
  perform kernel.commission(scribe, at_version, told.blocks, told.left_out, concat_ws(
    e'\n\n', '<transcript>', case when told.left_out > 0
      then format('[%s earlier blocks are left out]', told.left_out) end,
    told.text, '</transcript>', task
  ), drift, arguments);
  -- A model may ask for any context's summary unasked, so it would otherwise spend outside its own budgets.
  update kernel.context c set parent_id = asker where c.id = scribe.id and exists (
    select from kernel.budget where context_id in (select kernel.ancestry(asker) except select kernel.ancestry(source))
  );
  return scribe.uid;
end $$;

comment on function kernel.request_summary is
  'Have a scribe summarise a context''s blocks after a version. Returns the scribe''s id.';
