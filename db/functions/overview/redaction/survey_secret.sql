create or replace function kernel.survey_secret(secret text)
returns kj.redaction
language plpgsql
as $$
declare
  spelt text[] := kernel.spellings(secret);
  blocks bigint[] := array(
    select block_id from kernel.leaks(secret)
    union
    select b.id
    from kernel.model_copy c join kernel.object o on o.hash = c.hash join kernel.block b on b.object_id = o.id
    where kernel.holds_any(c.text, spelt)
  );
  readers bigint[];
  seen kj.redaction;
begin
  with recursive reader (id, since) as (
    select r.context_id, min(r.version) from kernel.revision r where r.block_id = any (blocks) group by r.context_id
    union
    select c.id, reader.since
    from reader join kernel.context c on c.base_id = reader.id and c.base_version >= reader.since
  )
  select array(
    select id from reader
    union
    select t.context_id from kernel.turn t join kernel.ask a on a.turn_id = t.id
    where t.ended_at is null and kernel.holds_any(to_jsonb(a)::text, spelt)
  ) into readers;

  seen.contexts := array(
    select c.uid::text from kernel.context c where c.id = any (readers) and c.deleted_at is null order by c.id
  );
  seen.stopped_turns := array(
    select t.id from kernel.turn t where t.context_id = any (readers) and t.ended_at is null order by t.id
  );
  seen.objects := array(
    select coalesce(o.hash, 'upload ' || o.id) from kernel.object o where o.id in (select kernel.leaky_objects(secret))
  );
  return seen;
end $$;

comment on function kernel.survey_secret is 'The contexts that can read a secret, their live turns, and its objects.';
