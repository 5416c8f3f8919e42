create or replace function kernel.add_errand(
  node integer, kind text, port text, messages bytea[] default null, seconds double precision default null
)
returns kj.errands
language plpgsql
as $$
declare
  added bigint;
begin
  perform kernel.actor();
  delete from kernel.errand e where e.id in (
    select o.id from kernel.errand o where o.created_at < kernel.now() - interval '1 day' for update skip locked
  );
  insert into kernel.errand (node_id, kind, port, messages, seconds, created_at)
  values (node, kind, port, messages, seconds, kernel.now())
  returning id into added;
  perform pg_notify('kj_cue', '-');
  return (select v from kj.errands v where v.id = added);
end $$;

comment on function kernel.add_errand is 'Ask a node to do something now, and clear away the errands over a day old.';
