create or replace function kj.checkpoint_usage(out changes bigint, out bytes bigint, out oldest timestamptz)
language sql stable security definer set search_path = ''
as $$
  select (select count(*) from kernel.file_change),
    pg_total_relation_size('kernel.file_change') + pg_total_relation_size('kernel.checkpoint') + (
      select coalesce(sum(o.size), 0)::bigint from kernel.object o where o.content_type = 'application/x-checkpoint'
    ),
    (select min(k.created_at) from kernel.checkpoint k where not k.is_expired)
$$;

comment on function kj.checkpoint_usage is
  'How many changes to files are on record, the bytes that they take before compression, and since when.';
