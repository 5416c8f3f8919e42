create or replace function kernel.drop_passages_of(blocks bigint[], bodies bigint[])
returns bigint
language plpgsql
as $$
declare
  wordings bigint[];
begin
  with gone as (
    delete from kernel.passage p
    where p.block_id = any (blocks) and p.body_id in (select unnest(bodies))
    returning p.wording_id
  )
  select array_agg(wording_id) into wordings from gone;
  -- Every model's vectors go with their wording.
  delete from kernel.wording w
  where w.id = any (wordings) and not exists (select from kernel.passage p where p.wording_id = w.id offset 0);
  with gone as (delete from kernel.gist g where g.bodies && drop_passages_of.bodies returning g.context_id)
  update kernel.indexed i set gist_is_due = true from gone where i.context_id = gone.context_id;
  return coalesce(cardinality(wordings), 0);
end $$;

comment on function kernel.drop_passages_of is
  'Delete all that was derived from some texts of some blocks: words, hashes, vectors and gists. Returns how many '
  'passages went. The caller holds the indexer''s lock.';
