create or replace function kernel.centre_gists(embedder integer)
returns void
language plpgsql
as $$
declare
  upto bigint := (select e.embedded_upto from kernel.embedder e where e.id = embedder);
begin
  -- Shared with nothing but a change of model, which must not be followed by the old one's centres.
  if exists (select from kernel.gist g where g.centre is null and upto >= all (g.wordings)) then
    perform from kernel.meaning where embedder_id = embedder for share;
    if found then
      execute format(
        'update kernel.gist g set centre = coalesce(
          (select %2$I.avg(e.vector)::real[] from kernel.embedding_%1$s e where e.wording_id = any (g.wordings)), ''{}''
        )
        where g.context_id in (
          select context_id from kernel.gist where centre is null and $1 >= all (wordings)
          limit 200 for update skip locked
        )',
        embedder, kernel.vector_schema()
      ) using upto;
    end if;
  end if;
end $$;

comment on function kernel.centre_gists is 'Give a centre to some gists whose texts have all been embedded.';
