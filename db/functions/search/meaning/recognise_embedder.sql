create or replace function kernel.recognise_embedder(wanted text, answer real[])
returns integer
language plpgsql
as $$
declare
  known integer := (
    select e.id from kernel.embedder e
    where e.name = wanted and cardinality(e.probe) = cardinality(answer)
      -- A model's arithmetic varies a little with its hardware and its batch.
      and (select sum(a * b) > 0.98 * sqrt(sum(a * a) * sum(b * b))
        from unnest(e.probe::double precision[], answer::double precision[]) pair (a, b))
    order by e.used_at desc limit 1
  );
  retired integer;
begin
  if known = (select embedder_id from kernel.meaning) then
    return known;
  elsif known is null then
    if kernel.vector_schema() is null then
      create extension vector schema public;
    end if;
    insert into kernel.embedder (name, probe, used_at) values (wanted, answer, kernel.now()) returning id into known;
    execute format(
      'create table kernel.embedding_%1$s (
        wording_id bigint primary key references kernel.wording on delete cascade, vector %2$I.halfvec(%3$s) not null
      );
      alter table kernel.embedding_%1$s alter vector set storage main',
      known, kernel.vector_schema(), cardinality(answer)
    );
    -- pgvector indexes nothing wider. Such vectors are compared one by one.
    if cardinality(answer) <= 4000 then
      execute format(
        'create index on kernel.embedding_%s using hnsw (vector %I.halfvec_cosine_ops) with (ef_construction = 100)',
        known, kernel.vector_schema()
      );
    end if;
  end if;

  update kernel.embedder set used_at = kernel.now() where id = known;
  update kernel.meaning set embedder_id = known;
  update kernel.gist set centre = null where centre is not null;
  -- The model before this one is kept, so that trying another and coming back costs nothing.
  for retired in
    delete from kernel.embedder where id in (select id from kernel.embedder order by used_at desc offset 2) returning id
  loop
    execute format('drop table kernel.embedding_%s', retired);
  end loop;
  return known;
end $$;

comment on function kernel.recognise_embedder is
  'Make current the embedder of this name that gives this answer to the probe. A new one gets a table of its own, so '
  'the vectors of two models never meet.';
