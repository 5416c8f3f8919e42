create or replace function kernel.drop_passages(block bigint, body bigint)
returns void
language plpgsql
as $$
declare
  wordings bigint[];
begin
  with gone as (delete from kernel.passage p where p.block_id = block and p.body_id = body returning p.wording_id)
  select array_agg(wording_id) into wordings from gone;
  -- Every model's vectors go with their wording.
  delete from kernel.wording w
  where w.id = any (wordings) and not exists (select from kernel.passage p where p.wording_id = w.id);
  with gone as (delete from kernel.gist g where g.bodies @> array[body] returning g.context_id)
  update kernel.indexed i set gist_is_due = true from gone where i.context_id = gone.context_id;
end $$;

comment on function kernel.drop_passages is
  'Delete all that was derived from one text of a block: words, hashes, vectors and gists. The caller holds the '
  'indexer''s lock.';
