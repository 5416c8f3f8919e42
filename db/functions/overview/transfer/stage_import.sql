create or replace function kj.stage_import(records jsonb[])
returns void
language plpgsql security definer set search_path = '' set jit = off
as $$
declare
  numbered constant text[] :=
    '{context,block,body,turn,conversation,model_call,referral,finding,connection,checkpoint,file_change}';
  named constant text[] := '{character,preamble,ask,object,lost_object}';
  others constant text[] := '{revision,delta,event,entry,assignment,chunk}';
  times constant text[] :=
    '{created_at,active_at,started_at,ended_at,decided_at,redeemed_at,opened_at,closed_at,undone_at}';
  sequences regclass[] := array(select pg_get_serial_sequence('kernel.' || quote_ident(t), 'id') from unnest(numbered) t);
begin
  perform kernel.require_importer();
  perform kernel.refuse_export(format('a record is of the unknown type %s', coalesce(r -> 'type', 'null')))
  from unnest(records) r where coalesce(r ->> 'type', '') <> all (numbered || named || others);
  perform kernel.refuse_export(format('a record of the type %s has no id', r -> 'type'))
  from unnest(records) r where r ->> 'type' <> all (others) and r ->> 'id' is null;
  perform kernel.refuse_export(format('%s is no time in the past', r -> field))
  from unnest(records) r, unnest(times) field, (select kernel.now() + interval '1 day') latest (moment)
  where (r ->> field)::timestamptz not between 'epoch' and latest.moment;

  -- New ids are taken in the order of the records, which is that of their old ones.
  insert into kernel.arrival (type, key, local_id, record)
  select r ->> 'type', case r ->> 'type' when 'chunk' then (r ->> 'hash') || '/' || (r ->> 'ordinal') else r ->> 'id' end,
    nextval(sequences[array_position(numbered, r ->> 'type')]), r
  from unnest(records) r;
exception when data_exception or integrity_constraint_violation or program_limit_exceeded then
  perform kernel.refuse_export(sqlerrm);
end $$;

comment on function kj.stage_import is
  'Hand over the next records of a whole export, in their order. kj.finish_import, in the same transaction, takes them in.';
